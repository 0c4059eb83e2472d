package io.penstock.verbs;

import io.penstock.Node;
import io.penstock.verbs.internal.datagram.UnicastPort;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A bound address that sends and receives unreliable messages of at most one MTU. They may be lost
 * or reordered, but never damaged or repeated, and {@link #stats} counts the loss. It lives on a
 * progress thread of its node, and closes with the node. It is thread-safe.
 */
public interface Datagrams extends AutoCloseable {
  /**
   * Binds {@code ip:port}, an address of an RDMA port; port 0, or none, picks one. The node needs a
   * {@link Node.Builder#secret}, or {@link Node.Builder#insecure}. Cancelling closes the result.
   */
  static Mono<Datagrams> bind(Node node, String address) {
    return UnicastPort.bind(node, address);
  }

  /** Returns the bound address. */
  String address();

  /** Returns the most bytes of a message. A longer one fails with {@code TOO_LARGE}. */
  int maxMessageSize();

  /**
   * Sends a message with an id from 0 to 255 to {@code ip:port}, and completes once it has left the
   * device. It fails if the way to a new destination cannot be found.
   */
  Mono<Void> send(String destination, int id, byte[] message);

  /**
   * Sends each array as a message, and asks the source for no more while the send queue is full.
   */
  Mono<Void> send(String destination, int id, Publisher<byte[]> messages);

  /**
   * Emits the messages of an id, to one subscriber at a time. They wait for demand within the
   * node's {@link Node.Builder#window}; more are dropped. Completes after {@link #close}.
   */
  Flux<Datagram> receive(int id);

  /**
   * Emits the number of dropped and missing messages as it changes; a slow subscriber gets the
   * latest.
   */
  Flux<Long> losses();

  /** Emits the counters, also after {@link #close}. */
  Mono<DatagramStats> stats();

  /** Frees the address. Unfinished sends fail with {@code CLOSED}. */
  @Override
  void close();
}
