package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.DatagramStation;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** Implements {@link MulticastSender}. */
final class GroupSender extends BoundPort<DatagramStation> implements MulticastSender {
  private GroupSender(DatagramStation station) {
    super(station);
  }

  static Mono<MulticastSender> join(Node node, String group, String address) {
    requireNonNull(group, "group");
    requireNonNull(address, "address");
    return Homes.open(node, home -> DatagramStation.join(home, group, address, false))
        .map(GroupSender::new);
  }

  @Override
  public Mono<Void> send(int id, byte[] message) {
    return station.send(null, id, message);
  }

  @Override
  public Mono<Void> send(int id, Publisher<byte[]> messages) {
    return station.send(null, id, messages);
  }
}
