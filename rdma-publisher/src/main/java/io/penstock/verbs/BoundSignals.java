package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.SignalStation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Implements {@link Signals}. */
final class BoundSignals extends BoundPort<SignalStation> implements Signals {
  private BoundSignals(SignalStation station) {
    super(station);
  }

  static Mono<Signals> bind(Node node, String address, int maxOutstanding) {
    requireNonNull(address, "address");
    return Homes.open(node, home -> SignalStation.bind(home, address, maxOutstanding))
        .map(BoundSignals::new);
  }

  @Override
  public Mono<Void> send(String destination, int id, byte[] message) {
    return station.send(destination, id, message);
  }

  @Override
  public Mono<Void> flush() {
    return station.flush();
  }

  @Override
  public Flux<Unsent> purge() {
    return Views.purge(station);
  }
}
