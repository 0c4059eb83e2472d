package io.penstock.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.LoopSubscription;
import java.util.ArrayDeque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** The messages of one id, which wait within a window for one subscriber at a time. */
final class Mailbox {
  /** What a message costs beyond its length, as on an endpoint. */
  private static final int CHARGE = 32;

  private static final int MAX_DRAIN = 256;

  private final int id;
  private final int window;
  private final ArrayDeque<Arrival> waiting = new ArrayDeque<>();
  private int used;
  private @Nullable Reader reader;
  private boolean closed;
  private @Nullable Throwable failure;

  Mailbox(int id, int window) {
    this.id = id;
    this.window = window;
  }

  /** An empty mailbox takes any message, so that no window is too small for one. */
  boolean hasRoom(int length) {
    return waiting.isEmpty() || length + CHARGE <= window - used;
  }

  void add(Arrival arrival) {
    waiting.add(arrival);
    used += arrival.message().length + CHARGE;
    if (reader != null && reader.hasDemand()) {
      reader.signal();
    }
  }

  /** Ends each subscriber, present and future, once it has had what is here. */
  void close(@Nullable Throwable cause) {
    closed = true;
    failure = cause;
    if (reader != null) {
      reader.signal();
    }
  }

  /** A subscription, which finds its mailbox on the progress thread. */
  static final class Reader extends LoopSubscription<Arrival> {
    private final Supplier<Mailbox> source;
    private @Nullable Mailbox mailbox;

    Reader(
        ProgressLoop loop, CoreSubscriber<? super Arrival> subscriber, Supplier<Mailbox> source) {
      super(loop, subscriber);
      this.source = source;
    }

    @Override
    protected void start() {
      Mailbox found = source.get();
      if (found.reader == null || found.reader.isOver()) {
        mailbox = found;
        found.reader = this;
        drain();
      } else {
        end(
            new PenstockException(
                Reason.ALREADY_SUBSCRIBED,
                "id " + found.id + " has a subscriber; cancel it first, or share() its flux"));
      }
    }

    @Override
    protected void drain() {
      Mailbox from = requireNonNull(mailbox);
      for (int count = 0; hasDemand() && !from.waiting.isEmpty(); count++) {
        if (count == MAX_DRAIN) {
          signal();
          return;
        }
        Arrival next = from.waiting.remove();
        from.used -= next.message().length + CHARGE;
        emit(next);
      }
      if (from.closed && from.waiting.isEmpty()) {
        stop();
        end(from.failure);
      }
    }

    @Override
    protected void stop() {
      if (mailbox != null && mailbox.reader == this) {
        mailbox.reader = null;
      }
    }
  }
}
