package io.penstock.verbs;

import io.penstock.internal.datagram.Station;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The methods that the connectionless ports share. Each port's interface shows those that suit it.
 *
 * @param <S> the kind of station behind it
 */
abstract class BoundPort<S extends Station> {
  final S station;

  BoundPort(S station) {
    this.station = station;
  }

  public String address() {
    return station.address();
  }

  public int maxMessageSize() {
    return station.maxMessageSize();
  }

  public Flux<Datagram> receive(int id) {
    return Views.receive(station, id);
  }

  public Flux<Long> losses() {
    return station.losses();
  }

  public Mono<DatagramStats> stats() {
    return Views.stats(station);
  }

  public void close() {
    station.close();
  }
}
