package io.penstock.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.flow.MessageLane;
import io.penstock.internal.flow.Work;
import io.penstock.internal.sys.Entropy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All of a port's signals, in the order sent, of which a limited number await their replies. */
final class SignalLane extends MessageLane {
  private final Station station;
  private final int limit;
  private final long session = Entropy.nextLong();
  private final Map<Work, Signal> pending = new LinkedHashMap<>();
  private final Map<Work, Inquiry> outstanding = new LinkedHashMap<>();
  private long nextSequence;

  SignalLane(Station station, int limit) {
    super(station.flow);
    this.station = station;
    this.limit = limit;
  }

  /** Notes what work stands for, which must be posted to this lane next. */
  SignalLane expect(Work work, Signal signal) {
    pending.put(work, signal);
    return this;
  }

  Set<Work> pending() {
    return pending.keySet();
  }

  /** Takes work out of the queue and returns its signal; null if it has left already. */
  @Nullable Signal purge(Work work) {
    Signal signal = pending.get(work);
    if (signal != null) {
      flow.arbiter()
          .withdraw(work, new PenstockException(Reason.CANCELLED, "the signal was purged unsent"));
    }
    return signal;
  }

  void failOutstanding(PenstockException cause) {
    List.copyOf(outstanding.values()).forEach(inquiry -> inquiry.onFailed(cause));
  }

  @Override
  public void check(long length) {
    station.checkLength(length, "a signal");
  }

  @Override
  protected boolean accepts(Work work) {
    return outstanding.size() < limit;
  }

  @Override
  protected Advance advance(Work work) {
    if (!accepts(work)) {
      return Advance.NO_SLOT;
    }
    Signal signal = requireNonNull(pending.remove(work));
    Inquiry inquiry =
        new Inquiry(station, signal.peer, session, nextSequence++, new Reply(work, signal));
    inquiry.start(Envelope.Type.SIGNAL, signal.id(), signal.message());
    outstanding.put(work, inquiry);
    station.tally.sent++;
    work.begin();
    work.segmentPosted();
    return Advance.DONE;
  }

  private final class Reply implements Inquiry.Listener {
    private final Work work;
    private final Signal signal;

    Reply(Work work, Signal signal) {
      this.work = work;
      this.signal = signal;
    }

    @Override
    public void onReply(Envelope.Type verdict, Supplier<Ports.Path> path) {
      switch (verdict) {
        case ACCEPTED -> finish();
        case FULL ->
            fail(
                Reason.REJECTED,
                "rejected the signal: its window for id " + signal.id() + " is full; retry later");
        case STALE ->
            fail(
                Reason.TIMED_OUT,
                "timed out the signal: it came too late to be told from a repeat");
        default -> fail(Reason.PROTOCOL_ERROR, "replied with a frame of type " + verdict);
      }
    }

    private void fail(Reason reason, String what) {
      onFailed(new PenstockException(reason, signal.destination() + " " + what));
    }

    @Override
    public void onFailed(PenstockException cause) {
      work.fail(cause);
      finish();
    }

    private void finish() {
      outstanding.remove(work);
      work.segmentDone();
      flow.wake();
    }
  }

  /** A flush waits for such work from its admission to its end, as it must for signals. */
  @Override
  protected boolean isOneSided() {
    return true;
  }

  @Override
  protected void onFinished(Work work) {
    pending.remove(work);
  }

  /** Every signal is work, because each has an outcome of its own. */
  @Override
  protected <T> boolean trySend(T value, Encoder<? super T> encoder, int length) {
    return false;
  }

  @Override
  protected int room(int length) {
    return limit - outstanding.size();
  }
}
