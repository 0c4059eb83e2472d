package io.penstock.samples.webflux.protocol;

import io.penstock.Endpoint;
import io.penstock.Node;
import java.util.function.BiFunction;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/**
 * A route's name with the types that go each way, as JSON. That suits control messages; {@link
 * Tick} shows how a hot path encodes in place.
 *
 * @param <I> what the caller sends
 * @param <O> what it gets back
 */
public abstract sealed class Route<I, O> {
  private static final JsonMapper JSON = new JsonMapper();

  final String name;
  final Codec<I> in;
  final Codec<O> out;

  private Route(String name, Class<I> in, Class<O> out) {
    this.name = name;
    this.in = new Codec<>(JSON.readerFor(in), JSON.writerFor(in));
    this.out = new Codec<>(JSON.readerFor(out), JSON.writerFor(out));
  }

  /** A route with one answer. */
  public static final class Request<I, O> extends Route<I, O> {
    Request(String name, Class<I> in, Class<O> out) {
      super(name, in, out);
    }

    /** Asks the peer. */
    public Mono<O> call(Endpoint peer, I message) {
      return peer.request(name, in.write(message)).map(out::read);
    }

    /** Answers with a function that runs on the progress thread, so it must not block. */
    public void serve(Node.Builder node, BiFunction<Endpoint, I, O> handler) {
      node.onRequest(
          name,
          (peer, bytes) -> Mono.fromSupplier(() -> out.write(handler.apply(peer, in.read(bytes)))));
    }
  }

  /** A route with a stream of answers. */
  public static final class Stream<I, O> extends Route<I, O> {
    Stream(String name, Class<I> in, Class<O> out) {
      super(name, in, out);
    }

    /** Subscribes to the peer. */
    public Flux<O> call(Endpoint peer, I message) {
      return peer.stream(name, in.write(message)).map(out::read);
    }

    /** Answers with a source for each caller. */
    public void serve(Node.Builder node, BiFunction<Endpoint, I, Flux<O>> handler) {
      node.onStream(name, (peer, bytes) -> handler.apply(peer, in.read(bytes)).map(out::write));
    }
  }

  record Codec<T>(ObjectReader reader, ObjectWriter writer) {
    T read(byte[] bytes) {
      return reader.readValue(bytes);
    }

    byte[] write(T value) {
      return writer.writeValueAsBytes(value);
    }
  }
}
