package io.penstock.verbs;

import io.penstock.Node;
import io.penstock.verbs.internal.datagram.MulticastPort;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A member that receives a multicast group's messages, with the promises of {@link Datagrams}. */
public interface MulticastReceiver extends AutoCloseable {
  /**
   * Joins a group, such as {@code 239.1.2.3}, at an address as {@link Datagrams#bind} takes it.
   * Cancelling leaves the group.
   */
  static Mono<MulticastReceiver> join(Node node, String group, String address) {
    return MulticastPort.joinAsReceiver(node, group, address);
  }

  /**
   * Joins a group for each subscriber, emits the messages of one id, and leaves on cancellation.
   */
  static Flux<Datagram> receive(Node node, String group, String address, int id) {
    return Flux.usingWhen(
        join(node, group, address),
        member -> member.receive(id),
        member -> Mono.fromRunnable(member::close));
  }

  /** Emits the messages of an id, as {@link Datagrams#receive} does. */
  Flux<Datagram> receive(int id);

  /**
   * Emits the number of dropped and missing messages as it changes; a slow subscriber gets the
   * latest.
   */
  Flux<Long> losses();

  /** Emits the counters, also after {@link #close}. */
  Mono<DatagramStats> stats();

  /** Leaves the group. */
  @Override
  void close();
}
