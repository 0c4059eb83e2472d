package io.penstock.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.Pollable;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.reactor.MonoSubscription;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.Lifecycle;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.send.SendScheduler;
import io.penstock.internal.send.Sender;
import io.penstock.internal.send.TrafficCounters;
import io.penstock.internal.wire.MessageBatch;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What every connectionless port has: a place on a progress thread, an inbox and a pending queue.
 */
public abstract class Station extends Pollable implements Ports.Events {
  private static final int MAX_ID = 255;

  final Home home;
  final Tally tally = new Tally();
  final Inbox inbox;
  final Lifecycle lifecycle = new Lifecycle(this::wake);
  final SendScheduler scheduler;
  final SendPublishers publishers;
  private final TrafficCounters counters = new TrafficCounters();
  private final Sender sender;
  final Framer framer;
  final Ports.Port port;

  /** This port as a destination, in the form that tags cover. */
  final byte[] name;

  private final String address;
  Runnable disown = () -> {};
  private boolean woken;
  private boolean ended;

  Station(Home home, boolean countsGaps, Function<Ports.Events, Ports.Port> binder) {
    this.home = home;
    inbox = new Inbox(home.loop(), home.window(), tally, countsGaps);
    Sender.LaneSelector noOperations =
        work -> {
          throw new IllegalStateException("a port's sends name their lanes");
        };
    CodecRunner codecs = new CodecRunner();
    scheduler =
        new SendScheduler(home.loop(), home.limits(), codecs, counters, this::wake, this::isAllOut);
    sender = new Sender(scheduler, lifecycle, noOperations);
    publishers =
        new SendPublishers(
            home.loop(),
            new Handoff(home.loop(), home.limits(), codecs, new MessageBatch()),
            sender,
            lifecycle,
            scheduler.barriers(),
            home.limits().completionQueueDepth());
    port = binder.apply(this);
    framer = new Framer(home.mac(), port.address(), port.maxFrame(), tally);
    name = Framer.nameOf(port.address());
    address = Addresses.format(port.address());
    home.loop().retain();
  }

  /** Returns a mono that opens a station on its loop, and closes it if nobody takes it. */
  static <S extends Station> Mono<S> open(Home home, Supplier<S> constructor) {
    return Publishers.mono(subscriber -> new Binding<S>(home, subscriber, constructor).open(false));
  }

  /** Reports, once, that the station can be used, or why it has ended instead. */
  void whenReady(Consumer<@Nullable PenstockException> listener) {
    listener.accept(null);
  }

  /** Returns whether all that was sent has left; if not, it tells the flow's barriers later. */
  boolean isAllOut() {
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
    return framer.maxMessageSize();
  }

  public final Flux<Arrival> receive(int id) {
    return Flux.defer(() -> inbox.receive(checkId(id)));
  }

  public final Flux<Long> losses() {
    return inbox.losses();
  }

  public final Mono<Snapshot> stats() {
    return Publishers.mono(
        subscriber ->
            new MonoSubscription<Snapshot>(home.loop(), subscriber) {
              @Override
              protected void start() {
                resolve(snapshot(), null);
              }

              @Override
              protected void stop() {}
            }.open(false));
  }

  private Snapshot snapshot() {
    return new Snapshot(
        tally.sent,
        counters.noResourceCount(),
        scheduler.depth(),
        tally.received,
        tally.dropped,
        tally.missing,
        tally.duplicates,
        tally.unauthenticated,
        tally.malformed,
        inbox.senders());
  }

  static int checkId(int id) {
    if (id < 0 || id > MAX_ID) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT, "a message id must be from 0 to " + MAX_ID + ", not " + id);
    }
    return id;
  }

  final void checkLength(long length, String what) {
    if (length > maxMessageSize()) {
      throw new PenstockException(
          Reason.TOO_LARGE,
          what
              + " holds at most "
              + maxMessageSize()
              + " bytes here, and this one has "
              + length
              + "; split it, or send it over an endpoint");
    }
  }

  /** Returns the header of a frame that is fit to use and of a type, or counts why it is not. */
  final @Nullable Envelope accept(
      Envelope.Type type, ByteBuffer from, int at, int length, byte[] to) {
    Envelope envelope = framer.check(from, at, length, to);
    if (envelope != null && envelope.type() != type) {
      tally.malformed++;
      return null;
    }
    return envelope;
  }

  @Override
  public final void wake() {
    woken = true;
    home.loop().activate(this);
  }

  @Override
  protected final int progress() {
    if (ended) {
      return 0;
    }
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
    home.loop().execute(() -> end(cause));
  }

  /** Any thread may call this. */
  public final void close() {
    lifecycle.refuse(closed());
    home.loop().execute(() -> end(null));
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
      inbox.close(failure);
    } finally {
      port.close();
      disown.run();
      home.loop().release();
    }
  }
}
