package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.Home;
import io.penstock.internal.datagram.Station;
import io.penstock.verbs.internal.link.VerbsDomain;
import io.penstock.verbs.internal.ud.VerbsPorts;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/** Finds a new port its place in a node. */
final class Homes {
  private Homes() {}

  /** Opens a station for each subscriber. What the arguments make it throw becomes the error. */
  static <S extends Station> Mono<S> open(Node node, Function<Home, Mono<S>> opener) {
    requireNonNull(node, "node");
    return Mono.defer(
        () -> opener.apply(Home.in(node, "verbs", domain -> new VerbsPorts((VerbsDomain) domain))));
  }
}
