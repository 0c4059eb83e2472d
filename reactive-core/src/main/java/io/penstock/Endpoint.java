package io.penstock;

import io.penstock.call.Caller;
import io.penstock.call.Lane;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.security.PeerIdentity;
import java.net.SocketAddress;
import java.util.List;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * One connection to a peer: active messages, streams and one-sided memory access.
 *
 * <p>A <i>lane</i> is one message id, one stream, or the endpoint's one-sided operations. Each lane
 * is ordered and has its own flow control; lanes are not ordered against each other. An array or
 * slice that is sent must stay unchanged until its operation completes. Cancelling an operation
 * that is still queued removes it; one that has started runs to its end.
 */
public interface Endpoint extends Caller, AutoCloseable {
  /**
   * Sends a message with an id from 0 to 255, and completes once the transport has taken it. A
   * message larger than the peer's window waits until the peer has demand for it.
   */
  Mono<Void> send(int id, byte[] message);

  /** Sends one or more slices as one message. */
  Mono<Void> send(int id, Slice... gather);

  /**
   * Sends each array as a message, and asks the source only for about what the peer has room for.
   */
  Mono<Void> send(int id, Publisher<byte[]> messages);

  /** Sends each value as a message, encoded straight into the transport's buffer where possible. */
  <T> Mono<Void> send(int id, Publisher<? extends T> messages, Encoder<? super T> encoder);

  /**
   * Emits the messages of an id, to one subscriber at a time. Messages wait until someone asks for
   * them, so those that one subscriber leaves go to the next. Completes after an orderly close, or
   * fails then if a {@code send} on the id was cut short.
   */
  Flux<byte[]> receive(int id);

  /** Emits the messages of an id, each decoded just before it is emitted. */
  <T> Flux<T> receive(int id, Decoder<? extends T> decoder);

  /**
   * Receives one message into slices and emits its length; empty after an orderly close. A message
   * that does not fit fails with {@code TOO_LARGE}, and stays for the next subscriber. So does one
   * that is cancelled on its way; it still arrives through the slices, so leave them alone until
   * the id's next receive has it. A cancel that meets the emission is too late: the length goes to
   * {@code doOnDiscard}, and the message is in the slices. If the endpoint fails, the peer may
   * write to them until their region's {@link Region#onClose} completes.
   */
  Mono<Long> receiveInto(int id, Slice... scatter);

  /**
   * Emits the length of an id's next message, and leaves the message where it is; empty after an
   * orderly close. Until then it is the id's one subscriber. A large message is known before its
   * bytes are sent, so its sender can still cancel it, and the next receive then gets the one
   * after.
   */
  Mono<Long> nextLength(int id);

  /**
   * Opens the peer's region with this key. An endpoint holds at most 65,536 open at once.
   * Cancelling closes the result.
   */
  Mono<RemoteRegion> attach(long key);

  /**
   * Runs operations, and emits one completion for each, in order. It requests no more operations
   * than completions were requested. A failed operation is a completion; the flux itself fails only
   * if the endpoint ends, or the source fails or emits an operation that {@link Operation} did not
   * make.
   */
  Flux<Completion> submit(Publisher<? extends Operation> operations);

  /**
   * Tries to start an operation, and never queues it. Call it on {@link #scheduler} only.
   *
   * @return {@link Status#OK}, {@link Status#IN_PROGRESS} or {@link Status#NO_RESOURCE}
   * @throws PenstockException if the operation is invalid or the endpoint closed; nothing started
   */
  Status tryPost(Operation operation);

  /**
   * Emits the completions of what {@link #tryPost} and {@link PendingQueue#add} started, as they
   * finish, to one subscriber at a time. Unread ones wait, and count against the queue's depth.
   */
  Flux<Completion> completions();

  /** Returns the queue in which operations wait after {@link Status#NO_RESOURCE}. */
  PendingQueue pending();

  /**
   * Completes when earlier one-sided operations, and earlier messages that have credit, have
   * reached the peer, which need not have consumed them.
   */
  Mono<Void> flush();

  /** Returns the node that owns this endpoint. */
  Node node();

  /** Returns {@code cma}, {@code verbs} or {@code tcp}. */
  String transport();

  /** Returns who the peer is, as far as the handshake established it. */
  PeerIdentity peer();

  /**
   * Returns where the peer is, for logs and access rules: the address that was connected to, or, on
   * the accepting side, the peer's {@code host:port} or the listener's {@code unix:} address.
   */
  String remoteAddress();

  /**
   * Returns {@link PeerIdentity#address} as a resolved IP address and port, or a Unix socket's
   * path.
   */
  SocketAddress remoteSocketAddress();

  /** The same for this side. */
  SocketAddress localSocketAddress();

  /** Returns the limits of each tier, and what is relayed. */
  Capabilities capabilities();

  /** Returns a snapshot of this endpoint's counters. */
  Stats stats();

  /**
   * Returns a snapshot of each message id that either side has used, and of each open call. It
   * never waits for the progress thread, so off that thread it may trail by a moment.
   */
  List<Lane> lanes();

  /**
   * Returns this endpoint's progress thread. Disposing it does nothing; timers have 1 ms steps, and
   * those that are not due when the node closes never fire.
   */
  Scheduler scheduler();

  /** Completes after an orderly close by either side, and otherwise fails with the cause. */
  Mono<Void> onClose();

  /** Completes as soon as either side begins a graceful close, or the endpoint ends. */
  Mono<Void> onDraining();

  /**
   * Returns the same stream, which is cancelled and fails with {@code CLOSED} when {@link
   * #onDraining} completes. A handler's {@code transform(caller::failOnDraining)} so tells its
   * caller that the stream is not complete.
   */
  default <T> Flux<T> failOnDraining(Publisher<T> stream) {
    return Publishers.failWhen(stream, onDraining(), Errors::draining);
  }

  /**
   * Refuses new work, lets running operations and streams finish within the drain time-out, fails
   * the rest, and completes when the endpoint has ended and its subscribers have taken what had
   * arrived. It fails if it cut work, if messages may not have arrived, or if subscribers are not
   * done in time.
   */
  Mono<Void> closeGracefully();

  /**
   * Aborts: all work here fails with {@code CLOSED}, and the peer sees an error after the messages
   * whose sends have completed.
   */
  @Override
  void close();
}
