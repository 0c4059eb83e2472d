package io.penstock.internal.memory;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A number of bytes that all of a node's threads reserve from, first come, first served. */
public final class Budget {
  private final long limit;
  private final Set<Ticket> waiting = new LinkedHashSet<>();
  private long reserved;

  public Budget(long limit) {
    this.limit = limit;
  }

  /** A reservation, or a place in the line for one. */
  public final class Ticket {
    private final long bytes;
    private final Runnable onGranted;
    private volatile boolean granted;

    private Ticket(long bytes, Runnable onGranted) {
      this.bytes = bytes;
      this.onGranted = onGranted;
    }

    public boolean isGranted() {
      return granted;
    }

    /** Gives up the reservation or the place. Calling this again does nothing. */
    public void release() {
      giveBack(this).forEach(next -> next.onGranted.run());
    }
  }

  /** Reserves now if it can. Otherwise {@code onGranted} runs, on any thread, once it has. */
  public synchronized Ticket reserve(long bytes, Runnable onGranted) {
    Ticket ticket = new Ticket(bytes, onGranted);
    if (!waiting.isEmpty() || !grant(ticket)) {
      waiting.add(ticket);
    }
    return ticket;
  }

  private boolean grant(Ticket ticket) {
    if (reserved + ticket.bytes > limit) {
      return false;
    }
    reserved += ticket.bytes;
    ticket.granted = true;
    return true;
  }

  private synchronized List<Ticket> giveBack(Ticket ticket) {
    if (ticket.granted) {
      ticket.granted = false;
      reserved -= ticket.bytes;
    }
    waiting.remove(ticket);
    List<Ticket> served = new ArrayList<>();
    for (Ticket next : waiting) {
      if (!grant(next)) {
        break;
      }
      served.add(next);
    }
    served.forEach(waiting::remove);
    return served;
  }

  public synchronized long reserved() {
    return reserved;
  }
}
