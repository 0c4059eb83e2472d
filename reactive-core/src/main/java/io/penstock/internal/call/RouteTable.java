package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.wire.EncodedRoute;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** A node's handlers, by interaction type and route. Immutable. */
public final class RouteTable {
  public static final RouteTable NONE = new RouteTable(Map.of());

  private final Map<Key, Route<?, ?>> routes;

  private final Map<EncodedRoute, Route<?, ?>> requests = new HashMap<>();

  private record Key(InteractionType type, String route) {}

  /** A handler with its codecs. It has the first function for a channel, and else the second. */
  record Route<I, O>(
      InteractionType type,
      String name,
      Decoder<? extends I> decoder,
      Encoder<? super O> encoder,
      @Nullable BiFunction<Endpoint, Flux<I>, ? extends Publisher<? extends O>> ofMany,
      @Nullable BiFunction<Endpoint, I, ? extends Publisher<? extends O>> ofOne) {
    Route {
      requireNonNull(decoder, "decoder");
      requireNonNull(encoder, "encoder");
    }
  }

  private RouteTable(Map<Key, Route<?, ?>> routes) {
    this.routes = routes;
    routes.forEach(
        (key, route) -> {
          if (key.type() == InteractionType.REQUEST) {
            requests.put(EncodedRoute.of(encode(key.route())), route);
          }
        });
  }

  /** Returns these routes and one more, whose handler takes one message. */
  public <I, O> RouteTable with(
      InteractionType type,
      String route,
      Decoder<? extends I> decoder,
      Encoder<? super O> encoder,
      BiFunction<Endpoint, I, ? extends Publisher<? extends O>> handler) {
    return with(
        new Route<I, O>(type, route, decoder, encoder, null, requireNonNull(handler, "handler")));
  }

  /** Returns these routes and one more channel. */
  public <I, O> RouteTable withChannel(
      String route,
      Decoder<? extends I> decoder,
      Encoder<? super O> encoder,
      BiFunction<Endpoint, Flux<I>, ? extends Publisher<? extends O>> handler) {
    return with(
        new Route<I, O>(
            InteractionType.CHANNEL,
            route,
            decoder,
            encoder,
            requireNonNull(handler, "handler"),
            null));
  }

  private RouteTable with(Route<?, ?> route) {
    Key key = new Key(route.type(), route.name());
    encode(key.route());
    Map<Key, Route<?, ?>> more = new HashMap<>(routes);
    if (more.put(key, route) != null) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          key.type().builderMethod()
              + " has a handler for '"
              + key.route()
              + "' already; give each its own route");
    }
    return new RouteTable(more);
  }

  /** Returns a route in UTF-8, or throws if it is too long. */
  static byte[] encode(String text) {
    byte[] route = requireNonNull(text, "route").getBytes(StandardCharsets.UTF_8);
    if (route.length > EncodedRoute.MAX_LENGTH) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "a route has at most "
              + EncodedRoute.MAX_LENGTH
              + " bytes of UTF-8, and this one has "
              + route.length
              + "; put data in the message");
    }
    return route;
  }

  Route<?, ?> findRequest(EncodedRoute route) {
    Route<?, ?> found = requests.get(route);
    return found != null ? found : find(InteractionType.REQUEST, route.toString());
  }

  Route<?, ?> find(InteractionType type, String route) {
    Route<?, ?> found = routes.get(new Key(type, route));
    if (found == null) {
      throw new PenstockException(
          Reason.UNKNOWN_ROUTE,
          "the peer has no "
              + type.builderMethod()
              + " handler for the route '"
              + route
              + "'; check the spelling, and the kind of call");
    }
    return found;
  }
}
