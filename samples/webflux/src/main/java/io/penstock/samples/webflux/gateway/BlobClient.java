package io.penstock.samples.webflux.gateway;

import io.penstock.Endpoint;
import io.penstock.samples.webflux.protocol.BlobProtocol;
import io.penstock.samples.webflux.protocol.BlobProtocol.Entry;
import java.util.function.Function;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The engine's store, as the gateway uses it. Work under a lease runs in {@code concatMap}, so it
 * stops if the lease fails; {@code next} then cancels the lease once the work has a result.
 */
@Component
final class BlobClient {
  private final Mono<Endpoint> endpoint;

  BlobClient(EngineConnection connection) {
    this.endpoint = connection.endpoint();
  }

  Flux<Entry> list(String prefix) {
    return endpoint.flatMapMany(engine -> BlobProtocol.LIST.call(engine, prefix));
  }

  Mono<Void> delete(String name) {
    return endpoint.flatMap(engine -> BlobProtocol.DELETE.call(engine, name)).then();
  }

  /** Stores a body, and emits whether its name is new. A refusal comes before the body is read. */
  Mono<Boolean> write(Entry announced, Flux<byte[]> body) {
    return endpoint.flatMap(
        engine ->
            BlobProtocol.BEGIN
                .call(engine, announced)
                .concatMap(
                    id -> Mono.using(() -> new BlobWriter(engine, id), blob -> blob.write(body)))
                .next());
  }

  /** Runs work on a blob, which stays as it is until the work ends. */
  Mono<Void> read(String name, Function<BlobReader, Mono<Void>> work) {
    return endpoint.flatMap(
        engine ->
            BlobProtocol.OPEN
                .call(engine, name)
                .concatMap(layout -> work.apply(new BlobReader(engine, layout)).thenReturn(layout))
                .next()
                .then());
  }
}
