package io.penstock.internal.datagram;


import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.MessageLane;
import io.penstock.spi.os.Entropy;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One destination of datagrams: the path to it, its sequence, and a lane for each id. */
final class Route implements Inquiry.Listener {
  /**
   * A peer that restarts has a new queue pair, and nothing tells its senders. So they ask again.
   */
  static final long REFRESH_NANOS = TimeUnit.SECONDS.toNanos(10);

  final InetSocketAddress destination;
  private final DatagramStation station;
  private final byte[] name;
  private final boolean isGroup;
  private final long session = Entropy.nextLong();
  private final Map<Integer, IdLane> lanes = new HashMap<>();
  private Ports.@Nullable Path path;
  private @Nullable Inquiry inquiry;
  private long askedNanos;
  private long nextSequence;

  /** A group comes with its path; the path to a port is found when it is needed. */
  Route(DatagramStation station, InetSocketAddress destination, Ports.@Nullable Path groupPath) {
    this.station = station;
    this.destination = destination;
    name = Framer.nameOf(destination);
    path = groupPath;
    isGroup = groupPath != null;
  }

  MessageLane lane(int id) {
    return lanes.computeIfAbsent(id, IdLane::new);
  }

  boolean isIdle() {
    return lanes.values().stream().allMatch(IdLane::isEmpty);
  }

  /** Frees the path. The sequence goes on if the route is used again. */
  void forget() {
    if (inquiry != null) {
      inquiry.cancel();
      inquiry = null;
    }
    if (path != null) {
      path.close();
      path = null;
    }
  }

  /** Asks for the path if there is none or it is old. An old one is used meanwhile. */
  private void keepFresh() {
    if (isGroup || inquiry != null) {
      return;
    }
    long now = station.home.loop().nanoTime();
    if (path == null || now - askedNanos >= REFRESH_NANOS) {
      station.routes().use(this);
      askedNanos = now;
      Inquiry asking = new Inquiry(station, destination, Entropy.nextLong(), 0, this);
      asking.start(Envelope.Type.RESOLVE, 0, new byte[0]);
      inquiry = asking;
    }
  }

  @Override
  public void onReply(Envelope.Type verdict, Supplier<Ports.Path> found) {
    forget();
    try {
      path = found.get();
      lanes.values().forEach(IdLane::proceed);
    } catch (PenstockException e) {
      onFailed(e);
    }
  }

  @Override
  public void onFailed(PenstockException cause) {
    inquiry = null;
    // A receiver that only pauses must not stop its sender.
    if (path == null || cause.reason() != Reason.TIMED_OUT) {
      forget();
      lanes.values().forEach(lane -> lane.withdrawAll(cause));
    }
  }

  private final class IdLane extends MessageLane {
    private final int id;

    IdLane(int id) {
      super(station.scheduler);
      this.id = id;
    }

    boolean isEmpty() {
      return isClear();
    }

    void proceed() {
      resume();
    }

    private Advance offer(byte[] message) {
      keepFresh();
      if (path == null) {
        return Advance.BLOCKED;
      }
      if (station.queues.room() == 0) {
        return Advance.NO_ROOM;
      }
      Framer framer = station.framer;
      int length = framer.write(Envelope.Type.DATAGRAM, id, session, nextSequence++, message, name);
      path.send(framer.frame(), length);
      station.tally.sent++;
      station.wake();
      return Advance.DONE;
    }

    @Override
    public void check(long length) {
      station.checkLength(length, "a datagram");
    }

    @Override
    protected boolean accepts(InFlightOperation op) {
      return path != null && station.queues.room() > 0;
    }

    @Override
    protected Advance advance(InFlightOperation op) {
      return offer(op.data().array());
    }

    @Override
    protected <T> boolean trySend(T value, Encoder<? super T> encoder, int length) {
      station.lifecycle.checkRunning();
      check(length);
      return isClear() && offer((byte[]) value) == Advance.DONE;
    }

    @Override
    protected int room(int length) {
      return path == null ? 0 : station.queues.room();
    }

    @Override
    protected boolean isTransient() {
      return true;
    }

    @Override
    protected void onFinished(InFlightOperation op) {}
  }
}
