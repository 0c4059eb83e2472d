package io.penstock.verbs;

import io.penstock.Node;
import io.penstock.verbs.internal.datagram.MulticastPort;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** A member that sends to a multicast group, with the promises of {@link Datagrams}. */
public interface MulticastSender extends AutoCloseable {
  /**
   * Joins a group, such as {@code 239.1.2.3}, from an address as {@link Datagrams#bind} takes it.
   * Cancelling leaves the group.
   */
  static Mono<MulticastSender> join(Node node, String group, String address) {
    return MulticastPort.joinAsSender(node, group, address);
  }

  /** Returns the address that receivers see as {@link Datagram#sender}. */
  String address();

  /** Returns the most bytes of a message. A longer one fails with {@code TOO_LARGE}. */
  int maxMessageSize();

  /** Sends a message with an id from 0 to 255, and completes once it has left the device. */
  Mono<Void> send(int id, byte[] message);

  /**
   * Sends each array as a message, and asks the source for no more while the send queue is full.
   */
  Mono<Void> send(int id, Publisher<byte[]> messages);

  /** Emits the counters, also after {@link #close}. */
  Mono<DatagramStats> stats();

  /** Leaves the group. Unfinished sends fail with {@code CLOSED}. */
  @Override
  void close();
}
