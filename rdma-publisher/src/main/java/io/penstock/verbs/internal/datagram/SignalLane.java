package io.penstock.verbs.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.MessageLane;
import io.penstock.internal.send.SendScheduler;
import io.penstock.spi.os.Entropy;
import io.penstock.verbs.internal.ud.PortProvider;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All of a port's signals, in the order sent, of which a limited number await their replies. */
final class SignalLane extends MessageLane {
  private final RequestClient requests;
  private final EnvelopeCodec codec;
  private final PortCounters counters;
  private final Runnable wake;
  private final int limit;
  private final long session = Entropy.nextLong();
  private final Map<InFlightOperation, OutboundSignal> pending = new LinkedHashMap<>();
  private final Map<InFlightOperation, RequestClient.PendingRequest> outstanding =
      new LinkedHashMap<>();
  private long nextSequence;

  SignalLane(
      SendScheduler scheduler,
      RequestClient requests,
      EnvelopeCodec codec,
      PortCounters counters,
      Runnable wake,
      int limit) {
    super(scheduler);
    this.requests = requests;
    this.codec = codec;
    this.counters = counters;
    this.wake = wake;
    this.limit = limit;
  }

  /** Notes what work stands for, which must be posted to this lane next. */
  SignalLane expect(InFlightOperation op, OutboundSignal signal) {
    pending.put(op, signal);
    return this;
  }

  Set<InFlightOperation> pending() {
    return pending.keySet();
  }

  /** Takes work out of the queue and returns its signal; null if it has left already. */
  @Nullable OutboundSignal purge(InFlightOperation op) {
    OutboundSignal signal = pending.get(op);
    if (signal != null) {
      withdraw(op, new PenstockException(Reason.CANCELLED, "the signal was purged unsent"));
    }
    return signal;
  }

  void failOutstanding(PenstockException cause) {
    // A copy, because each failure removes its own entry.
    List.copyOf(outstanding.values()).forEach(request -> request.onFailed(cause));
  }

  @Override
  public void check(long length) {
    codec.checkLength(length, "a signal");
  }

  @Override
  protected boolean accepts(InFlightOperation op) {
    return outstanding.size() < limit;
  }

  @Override
  protected Advance advance(InFlightOperation op) {
    if (!accepts(op)) {
      return Advance.NO_SLOT;
    }
    OutboundSignal signal = requireNonNull(pending.remove(op));
    outstanding.put(
        op,
        requests.send(
            signal.peer,
            Envelope.Type.SIGNAL,
            signal.id(),
            session,
            nextSequence++,
            signal.message(),
            new Reply(op, signal)));
    counters.sent++;
    op.begin();
    op.segmentPosted();
    return Advance.DONE;
  }

  private final class Reply implements RequestClient.ReplyListener {
    private final InFlightOperation op;
    private final OutboundSignal signal;

    Reply(InFlightOperation op, OutboundSignal signal) {
      this.op = op;
      this.signal = signal;
    }

    @Override
    public void onReply(Envelope.Type verdict, Supplier<PortProvider.Path> path) {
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
      op.fail(cause);
      finish();
    }

    private void finish() {
      outstanding.remove(op);
      op.segmentDone();
      wake.run();
    }
  }

  /** A flush waits for such work from its admission to its end, as it must for signals. */
  @Override
  protected boolean isOneSided() {
    return true;
  }

  @Override
  protected void onFinished(InFlightOperation op) {
    pending.remove(op);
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
