package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.DatagramStation;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** Implements {@link MulticastSender}. */
final class GroupSender implements MulticastSender {
  private final DatagramStation station;

  private GroupSender(DatagramStation station) {
    this.station = station;
  }

  static Mono<MulticastSender> join(Node node, String group, String address) {
    requireNonNull(group, "group");
    requireNonNull(address, "address");
    return Homes.open(node, home -> DatagramStation.join(home, group, address, false))
        .map(GroupSender::new);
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
  public Mono<Void> send(int id, byte[] message) {
    return station.send(null, id, message);
  }

  @Override
  public Mono<Void> send(int id, Publisher<byte[]> messages) {
    return station.send(null, id, messages);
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
