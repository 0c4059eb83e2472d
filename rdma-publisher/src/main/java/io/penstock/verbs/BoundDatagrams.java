package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.DatagramStation;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** Implements {@link Datagrams}. */
final class BoundDatagrams extends BoundPort<DatagramStation> implements Datagrams {
  private BoundDatagrams(DatagramStation station) {
    super(station);
  }

  static Mono<Datagrams> bind(Node node, String address) {
    requireNonNull(address, "address");
    return Homes.open(node, home -> DatagramStation.bind(home, address)).map(BoundDatagrams::new);
  }

  @Override
  public Mono<Void> send(String destination, int id, byte[] message) {
    return station.send(requireNonNull(destination, "destination"), id, message);
  }

  @Override
  public Mono<Void> send(String destination, int id, Publisher<byte[]> messages) {
    return station.send(requireNonNull(destination, "destination"), id, messages);
  }
}
