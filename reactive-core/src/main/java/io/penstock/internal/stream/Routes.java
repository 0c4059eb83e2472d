package io.penstock.internal.stream;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** A node's handlers, by model and route. Immutable. */
public final class Routes {
  public static final Routes NONE = new Routes(Map.of());

  private static final int MAX_ROUTE_BYTES = 255;

  private final Map<Key, Route<?, ?>> routes;

  private record Key(Model model, String route) {}

  /** A handler with its codecs. It has the first function for a channel, and else the second. */
  record Route<I, O>(
      Decoder<? extends I> decoder,
      Encoder<? super O> encoder,
      @Nullable BiFunction<Endpoint, Flux<I>, ? extends Publisher<? extends O>> ofMany,
      @Nullable BiFunction<Endpoint, I, ? extends Publisher<? extends O>> ofOne) {
    Route {
      requireNonNull(decoder, "decoder");
      requireNonNull(encoder, "encoder");
    }
  }

  private Routes(Map<Key, Route<?, ?>> routes) {
    this.routes = routes;
  }

  /** Returns these routes and one more, whose handler takes one message. */
  public <I, O> Routes with(
      Model model,
      String route,
      Decoder<? extends I> decoder,
      Encoder<? super O> encoder,
      BiFunction<Endpoint, I, ? extends Publisher<? extends O>> handler) {
    return with(
        new Key(model, route),
        new Route<I, O>(decoder, encoder, null, requireNonNull(handler, "handler")));
  }

  /** Returns these routes and one more channel. */
  public <I, O> Routes withChannel(
      String route,
      Decoder<? extends I> decoder,
      Encoder<? super O> encoder,
      BiFunction<Endpoint, Flux<I>, ? extends Publisher<? extends O>> handler) {
    return with(
        new Key(Model.CHANNEL, route),
        new Route<I, O>(decoder, encoder, requireNonNull(handler, "handler"), null));
  }

  private Routes with(Key key, Route<?, ?> route) {
    check(encode(key.route()));
    Map<Key, Route<?, ?>> more = new HashMap<>(routes);
    if (more.put(key, route) != null) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          key.model().builderMethod()
              + " has a handler for '"
              + key.route()
              + "' already; give each its own route");
    }
    return new Routes(more);
  }

  static byte[] encode(String route) {
    return requireNonNull(route, "route").getBytes(StandardCharsets.UTF_8);
  }

  static void check(byte[] route) {
    if (route.length > MAX_ROUTE_BYTES) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "a route has at most "
              + MAX_ROUTE_BYTES
              + " bytes of UTF-8, and this one has "
              + route.length
              + "; put data in the message");
    }
  }

  Route<?, ?> find(Model model, String route) {
    Route<?, ?> found = routes.get(new Key(model, route));
    if (found == null) {
      throw new PenstockException(
          Reason.UNKNOWN_ROUTE,
          "the peer has no "
              + model.builderMethod()
              + " handler for the route '"
              + route
              + "'; check the spelling, and the kind of call");
    }
    return found;
  }
}
