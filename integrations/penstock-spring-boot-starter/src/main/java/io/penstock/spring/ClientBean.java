package io.penstock.spring;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.call.Caller;
import io.penstock.call.Client;
import io.penstock.call.Metadata;
import java.util.List;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A client that asks for its node only when it is used, or when all beans exist. The node needs
 * every {@link NodeCustomizer}, so a handler that calls another service would otherwise make a
 * cycle.
 */
final class ClientBean implements Client, SmartInitializingSingleton {
  private final SingletonSupplier<Client> client;

  ClientBean(Supplier<Client> factory) {
    client = SingletonSupplier.of(factory);
  }

  @Override
  public void afterSingletonsInstantiated() {
    client.obtain();
  }

  @Override
  public <I, O> Mono<O> request(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return client.obtain().request(route, message, encoder, decoder);
  }

  @Override
  public <I, O> Flux<O> stream(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return client.obtain().stream(route, message, encoder, decoder);
  }

  @Override
  public <I, O> Flux<O> channel(
      String route,
      Publisher<? extends I> messages,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    return client.obtain().channel(route, messages, encoder, decoder);
  }

  @Override
  public Caller withMetadata(Metadata metadata) {
    return client.obtain().withMetadata(metadata);
  }

  @Override
  public List<Endpoint> endpoints() {
    return client.obtain().endpoints();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return client.obtain().closeGracefully();
  }

  @Override
  public void close() {
    client.obtain().close();
  }
}
