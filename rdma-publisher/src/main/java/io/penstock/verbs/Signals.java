package io.penstock.verbs;

import io.penstock.Node;
import io.penstock.verbs.internal.datagram.SignalPort;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A bound address that exchanges small acknowledged messages, with no connection and no queue pair.
 * Each is delivered at most once, in no set order. It lives on a progress thread of its node, and
 * closes with the node. It is thread-safe.
 */
public interface Signals extends AutoCloseable {
  /** A signal that {@link #purge} took out of the pending queue. */
  interface Unsent {
    /** Returns where it was to go. */
    String destination();

    /** Returns its message id. */
    int id();

    /** Returns its bytes. */
    byte[] message();
  }

  /** Binds an address as {@link Datagrams#bind} does, with a limit of 32 outstanding signals. */
  static Mono<Signals> bind(Node node, String address) {
    return bind(node, address, 32);
  }

  /** Binds an address, with a limit of 1 to 1,024 on signals that await their reply. */
  static Mono<Signals> bind(Node node, String address, int maxOutstanding) {
    return SignalPort.bind(node, address, maxOutstanding);
  }

  /** Returns the bound address. */
  String address();

  /** Returns the most bytes of a signal: 140, or 124 with a secret. */
  int maxMessageSize();

  /**
   * Sends a signal with an id from 0 to 255 to {@code ip:port}, and completes once the peer has
   * taken it for its subscriber. Beyond the limit it waits in the pending queue. It fails with
   * {@code REJECTED} if the peer did not take it, and with {@code TIMED_OUT}, when it may yet be
   * delivered, after the node's {@link Node.Builder#connectTimeout}.
   */
  Mono<Void> send(String destination, int id, byte[] message);

  /**
   * Emits the signals of an id, to one subscriber at a time. They wait for demand within the node's
   * {@link Node.Builder#window}; more are rejected. Completes after {@link #close}.
   */
  Flux<Datagram> receive(int id);

  /** Completes once each earlier signal, outstanding or pending, has succeeded or failed. */
  Mono<Void> flush();

  /**
   * Hands back, oldest first, the signals that were pending at the time of subscription and have
   * not started. Each is removed as it is emitted, and its {@link #send} fails with {@code
   * CANCELLED}.
   */
  Flux<Unsent> purge();

  /** Emits the counters, also after {@link #close}. */
  Mono<DatagramStats> stats();

  /** Frees the address. Unfinished sends fail with {@code CLOSED}. */
  @Override
  void close();
}
