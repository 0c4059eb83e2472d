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
    private final Runnable onHeld;
    private volatile boolean held;

    private Ticket(long bytes, Runnable onHeld) {
      this.bytes = bytes;
      this.onHeld = onHeld;
    }

    public boolean isHeld() {
      return held;
    }

    /** Gives up the reservation or the place. Calling this again does nothing. */
    public void release() {
      giveBack(this).forEach(next -> next.onHeld.run());
    }
  }

  /** Reserves now if it can. Otherwise {@code onGranted} runs, on any thread, once it has. */
  public synchronized Ticket reserve(long bytes, Runnable onHeld) {
    Ticket ticket = new Ticket(bytes, onHeld);
    if (!waiting.isEmpty() || !tryReserve(ticket)) {
      waiting.add(ticket);
    }
    return ticket;
  }

  private boolean tryReserve(Ticket ticket) {
    if (reserved + ticket.bytes > limit) {
      return false;
    }
    reserved += ticket.bytes;
    ticket.held = true;
    return true;
  }

  private synchronized List<Ticket> giveBack(Ticket ticket) {
    if (ticket.held) {
      ticket.held = false;
      reserved -= ticket.bytes;
    }
    waiting.remove(ticket);
    List<Ticket> served = new ArrayList<>();
    for (Ticket next : waiting) {
      if (!tryReserve(next)) {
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
