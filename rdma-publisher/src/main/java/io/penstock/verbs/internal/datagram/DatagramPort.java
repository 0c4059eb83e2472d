package io.penstock.verbs.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.Pollable;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.reactor.MonoSubscription;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.Lifecycle;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.send.SendScheduler;
import io.penstock.internal.send.Sender;
import io.penstock.internal.send.TrafficCounters;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.MessageBatch;
import io.penstock.verbs.Datagram;
import io.penstock.verbs.DatagramStats;
import io.penstock.verbs.internal.ud.PortProvider;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What every connectionless port has: a progress thread, a receiving half and a pending queue. The
 * public methods implement those that the ports' interfaces share.
 */
public abstract class DatagramPort extends Pollable implements PortProvider.Events {
  final ProgressLoop loop;
  final PortCounters counters = new PortCounters();
  final PortReceiver receiver;
  final Lifecycle lifecycle = new Lifecycle(this::wake);
  final SendScheduler scheduler;
  final SendPublishers publishers;
  private final TrafficCounters traffic = new TrafficCounters();
  private final Sender sender;
  final EnvelopeCodec codec;
  final RequestClient requests;
  final PortProvider.Port port;
  private final String address;
  private Runnable unregister = () -> {};
  private boolean woken;
  private boolean ended;

  DatagramPort(
      PortContext context,
      boolean countsGaps,
      Function<PortProvider.Events, PortProvider.Port> binder) {
    loop = context.loop();
    receiver = new PortReceiver(loop, context.window(), counters, countsGaps);
    Sender.LaneSelector noOperations =
        work -> {
          throw new IllegalStateException("a port's sends name their lanes");
        };
    CodecRunner codecs = new CodecRunner();
    scheduler =
        new SendScheduler(
            loop, context.limits(), codecs, traffic, this::wake, this::isSendQueueDrained);
    sender = new Sender(scheduler, lifecycle, noOperations);
    publishers =
        new SendPublishers(
            loop,
            new Handoff(loop, context.limits(), codecs, new MessageBatch()),
            sender,
            lifecycle,
            scheduler.barriers(),
            context.limits().completionQueueDepth());
    port = binder.apply(this);
    codec = new EnvelopeCodec(context.mac(), port.address(), port.maxFrame(), counters);
    requests = new RequestClient(loop, port, codec, context.timeoutNanos());
    address = Addresses.format(port.address());
    loop.retain();
  }

  /** Returns a mono that opens a port on its loop, and closes it if nobody takes it. */
  static <P extends DatagramPort> Mono<P> open(PortContext context, Supplier<P> constructor) {
    return Publishers.mono(
        subscriber -> new BindSubscription<P>(context, subscriber, constructor).open(false));
  }

  /** Sets what takes the port off its node's list, once it has ended. */
  final void onRelease(Runnable unregister) {
    this.unregister = unregister;
  }

  /** Reports, once, that the port can be used, or why it has ended instead. */
  void whenReady(Consumer<@Nullable PenstockException> listener) {
    listener.accept(null);
  }

  /** Returns whether all that was sent has left; if not, it tells the barriers later. */
  boolean isSendQueueDrained() {
    return true;
  }

  /** Does a bounded batch of the port's own work, and returns how much that was. */
  int pollPort() {
    return 0;
  }

  void flushPort() {}

  boolean armPort() {
    return true;
  }

  /** Fails what the pending queue no longer holds. */
  abstract void onEnded(PenstockException cause);

  public final String address() {
    return address;
  }

  public final int maxMessageSize() {
    return codec.maxMessageSize();
  }

  public final Flux<Datagram> receive(int id) {
    return Flux.defer(() -> receiver.receive(Frame.checkId(id)));
  }

  public final Flux<Long> losses() {
    return receiver.losses();
  }

  public final Mono<DatagramStats> stats() {
    return Publishers.mono(
        subscriber ->
            new MonoSubscription<DatagramStats>(loop, subscriber) {
              @Override
              protected void start() {
                resolve(snapshot(), null);
              }

              @Override
              protected void stop() {}
            }.open(false));
  }

  private DatagramStats snapshot() {
    return new DefaultDatagramStats(
        counters.sent,
        traffic.noResourceCount(),
        scheduler.depth(),
        counters.received,
        counters.dropped,
        counters.missing,
        counters.duplicates,
        counters.unauthenticated,
        counters.malformed,
        counters.oversized,
        counters.rejoins,
        receiver.senders());
  }

  @Override
  public final void onOversized() {
    counters.oversized++;
  }

  @Override
  public final void onMembershipLost() {
    counters.rejoins++;
  }

  @Override
  public final void wake() {
    woken = true;
    loop.activate(this);
  }

  @Override
  protected final int progress() {
    if (ended) {
      return 0;
    }
    // Cleared before the work, so that a wake from within it keeps arm from succeeding.
    woken = false;
    try {
      int work = pollPort() + scheduler.dispatch();
      flushPort();
      scheduler.barriers().advance();
      return work;
    } catch (PenstockException e) {
      end(e);
      return 0;
    }
  }

  @Override
  protected final boolean arm() {
    try {
      return ended || (!woken && !scheduler.isDirty() && armPort());
    } catch (PenstockException e) {
      end(e);
      return true;
    }
  }

  @Override
  public final void onFailed(PenstockException cause) {
    // From a task, because the report may come from within the port that end frees.
    loop.execute(() -> end(cause));
  }

  /** Any thread may call this. */
  public final void close() {
    // Refused on this thread, so that no send which follows the call can start before the task.
    lifecycle.refuse(closed());
    loop.execute(() -> end(null));
  }

  private PenstockException closed() {
    return new PenstockException(Reason.CLOSED, "the port " + address + " is closed");
  }

  /** Frees everything, in order or after a failure. Never called from within a poll. */
  final void end(@Nullable PenstockException failure) {
    if (ended) {
      return;
    }
    ended = true;
    PenstockException cause = failure == null ? closed() : failure;
    try {
      sender.failAll(cause);
      onEnded(cause);
      receiver.close(failure);
    } finally {
      port.close();
      unregister.run();
      loop.release();
    }
  }
}
