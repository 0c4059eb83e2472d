package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.SignalStation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Implements {@link Signals}. */
final class BoundSignals implements Signals {
  private final SignalStation station;

  private BoundSignals(SignalStation station) {
    this.station = station;
  }

  static Mono<Signals> bind(Node node, String address, int maxOutstanding) {
    requireNonNull(address, "address");
    return Homes.open(node, home -> SignalStation.bind(home, address, maxOutstanding))
        .map(BoundSignals::new);
  }

  @Override
  public String address() {
    return station.address();
  }

  @Override
  public int maxMessageSize() {
    return station.maxMessageSize();
  }

  @Override
  public Mono<Void> send(String destination, int id, byte[] message) {
    return station.send(destination, id, message);
  }

  @Override
  public Flux<Datagram> receive(int id) {
    return Views.receive(station, id);
  }

  @Override
  public Mono<Void> flush() {
    return station.flush();
  }

  @Override
  public Flux<Unsent> purge() {
    return Views.purge(station);
  }

  @Override
  public Mono<DatagramStats> stats() {
    return Views.stats(station);
  }

  @Override
  public void close() {
    station.close();
  }
}
