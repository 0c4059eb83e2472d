package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.DatagramStation;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Implements {@link Datagrams}. */
final class BoundDatagrams implements Datagrams {
  private final DatagramStation station;

  private BoundDatagrams(DatagramStation station) {
    this.station = station;
  }

  static Mono<Datagrams> bind(Node node, String address) {
    requireNonNull(address, "address");
    return Homes.open(node, home -> DatagramStation.bind(home, address)).map(BoundDatagrams::new);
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
    return station.send(requireNonNull(destination, "destination"), id, message);
  }

  @Override
  public Mono<Void> send(String destination, int id, Publisher<byte[]> messages) {
    return station.send(requireNonNull(destination, "destination"), id, messages);
  }

  @Override
  public Flux<Datagram> receive(int id) {
    return Views.receive(station, id);
  }

  @Override
  public Flux<Long> losses() {
    return station.losses();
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
