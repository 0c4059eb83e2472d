package io.penstock.verbs;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.internal.datagram.DatagramStation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Implements {@link MulticastReceiver}. */
final class GroupReceiver extends BoundPort<DatagramStation> implements MulticastReceiver {
  private GroupReceiver(DatagramStation station) {
    super(station);
  }

  static Mono<MulticastReceiver> join(Node node, String group, String address) {
    requireNonNull(group, "group");
    requireNonNull(address, "address");
    return Homes.open(node, home -> DatagramStation.join(home, group, address, true))
        .map(GroupReceiver::new);
  }

  static Flux<Datagram> receive(Node node, String group, String address, int id) {
    return Flux.usingWhen(
        join(node, group, address),
        member -> member.receive(id),
        member -> Mono.fromRunnable(member::close));
  }
}
