package io.penstock.verbs.internal.datagram;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.Lifecycle;
import io.penstock.internal.send.MessageLane;
import io.penstock.internal.send.SendScheduler;
import io.penstock.spi.os.Entropy;
import io.penstock.verbs.internal.ud.PortProvider;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One destination of datagrams: the path to it, its sequence, and a lane for each id. */
final class Destination implements RequestClient.ReplyListener {
  /**
   * A peer that restarts has a new queue pair, and nothing tells its senders. So they ask again.
   */
  static final long REFRESH_NANOS = TimeUnit.SECONDS.toNanos(10);

  final InetSocketAddress address;
  private final SendScheduler scheduler;
  private final Lifecycle lifecycle;
  private final DatagramWriter writer;
  private final RequestClient requests;
  private final LongSupplier nanoClock;
  private final Consumer<Destination> beforeResolve;
  private final byte[] name;
  private final boolean isGroup;
  private final long session = Entropy.nextLong();
  private final Map<Integer, IdLane> lanes = new HashMap<>();
  private PortProvider.@Nullable Path path;
  private RequestClient.@Nullable PendingRequest resolving;
  private long requestedNanos;
  private long nextSequence;

  /**
   * Creates a destination. A group comes with its path; the path to a port is found when it is
   * needed, and {@code beforeResolve} is called before each request for it.
   */
  Destination(
      InetSocketAddress address,
      PortProvider.@Nullable Path groupPath,
      SendScheduler scheduler,
      Lifecycle lifecycle,
      DatagramWriter writer,
      RequestClient requests,
      LongSupplier nanoClock,
      Consumer<Destination> beforeResolve) {
    this.address = address;
    this.scheduler = scheduler;
    this.lifecycle = lifecycle;
    this.writer = writer;
    this.requests = requests;
    this.nanoClock = nanoClock;
    this.beforeResolve = beforeResolve;
    name = EnvelopeCodec.nameOf(address);
    path = groupPath;
    isGroup = groupPath != null;
  }

  MessageLane lane(int id) {
    return lanes.computeIfAbsent(id, IdLane::new);
  }

  boolean isIdle() {
    return lanes.values().stream().allMatch(IdLane::isEmpty);
  }

  /** Frees the path. The sequence goes on if the destination is used again. */
  void releasePath() {
    if (resolving != null) {
      resolving.cancel();
      resolving = null;
    }
    if (path != null) {
      path.close();
      path = null;
    }
  }

  /** Asks for the path if there is none or it is old. An old one is used meanwhile. */
  private void refreshPath() {
    if (isGroup || resolving != null) {
      return;
    }
    long now = nanoClock.getAsLong();
    if (path == null || now - requestedNanos >= REFRESH_NANOS) {
      beforeResolve.accept(this);
      requestedNanos = now;
      resolving =
          requests.send(
              address, Envelope.Type.RESOLVE, 0, Entropy.nextLong(), 0, new byte[0], this);
    }
  }

  @Override
  public void onReply(Envelope.Type verdict, Supplier<PortProvider.Path> found) {
    releasePath();
    try {
      path = found.get();
      lanes.values().forEach(IdLane::proceed);
    } catch (PenstockException e) {
      onFailed(e);
    }
  }

  @Override
  public void onFailed(PenstockException cause) {
    resolving = null;
    // A receiver that only pauses must not stop its sender.
    if (path == null || cause.reason() != Reason.TIMED_OUT) {
      releasePath();
      lanes.values().forEach(lane -> lane.withdrawAll(cause));
    }
  }

  private final class IdLane extends MessageLane {
    private final int id;

    IdLane(int id) {
      super(Destination.this.scheduler);
      this.id = id;
    }

    boolean isEmpty() {
      return isClear();
    }

    void proceed() {
      resume();
    }

    private Advance offer(byte[] message) {
      refreshPath();
      if (path == null) {
        return Advance.BLOCKED;
      }
      if (writer.room() == 0) {
        return Advance.NO_ROOM;
      }
      writer.write(path, id, session, nextSequence++, message, name);
      return Advance.DONE;
    }

    @Override
    public void check(long length) {
      writer.checkLength(length);
    }

    @Override
    protected boolean accepts(InFlightOperation op) {
      return path != null && writer.room() > 0;
    }

    @Override
    protected Advance advance(InFlightOperation op) {
      return offer(op.data().array());
    }

    @Override
    protected <T> boolean trySend(T value, Encoder<? super T> encoder, int length) {
      lifecycle.checkRunning();
      check(length);
      return isClear() && offer((byte[]) value) == Advance.DONE;
    }

    @Override
    protected int room(int length) {
      return path == null ? 0 : writer.room();
    }

    @Override
    protected boolean isTransient() {
      return true;
    }

    @Override
    protected void onFinished(InFlightOperation op) {}
  }
}
