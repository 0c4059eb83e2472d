package io.penstock.samples.webflux.gateway;

import io.penstock.Endpoint;
import io.penstock.samples.webflux.protocol.BlobProtocol;
import io.penstock.samples.webflux.protocol.BlobProtocol.Conditional;
import io.penstock.samples.webflux.protocol.BlobProtocol.Entry;
import io.penstock.samples.webflux.protocol.Precondition;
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

  BlobClient(Engine engine) {
    this.endpoint = engine.endpoint();
  }

  Flux<Entry> list(String prefix) {
    return endpoint.flatMapMany(engine -> BlobProtocol.LIST.call(engine, prefix));
  }

  Mono<Void> delete(String name, Precondition precondition) {
    return endpoint
        .flatMap(
            engine ->
                precondition.equals(Precondition.NONE)
                    ? BlobProtocol.DELETE.call(engine, name)
                    : BlobProtocol.DELETE_IF.call(
                        engine,
                        new Conditional(
                            new Entry(name, BlobProtocol.UNKNOWN_LENGTH), precondition)))
        .then();
  }

  /** A blob's new version, and whether its name is new too. */
  record Stored(long version, boolean created) {}

  /** Stores a body. A refusal comes before the body is read. */
  Mono<Stored> write(Entry announced, Precondition precondition, Flux<byte[]> body) {
    return endpoint.flatMap(
        engine ->
            begin(engine, announced, precondition)
                .concatMap(
                    id ->
                        Mono.using(() -> new BlobWriter(engine, id), blob -> blob.write(body))
                            .map(created -> new Stored(id, created)))
                .next());
  }

  private static Flux<Long> begin(Endpoint engine, Entry announced, Precondition precondition) {
    return precondition.equals(Precondition.NONE)
        ? BlobProtocol.BEGIN.call(engine, announced)
        : BlobProtocol.BEGIN_IF.call(engine, new Conditional(announced, precondition));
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
