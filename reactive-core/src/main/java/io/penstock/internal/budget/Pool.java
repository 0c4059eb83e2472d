package io.penstock.internal.budget;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.loop.Line;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a budget for requests, or for all other messages, and the line in which endpoints
 * wait for it. Joining, leaving and being served take the same time however many wait.
 *
 * <p>An endpoint's next reservation fits once the pool has its {@linkplain RouteShare#need need}
 * free. Of the endpoints that fit, the one that has waited longest goes first, so nobody waits
 * behind a peer that has stopped. Any other waits for an {@link Overdraft}.
 */
final class Pool {
  final long size;

  /** Written under the lock, and also read without it. */
  volatile long free;

  final Overdraft forMessages = new Overdraft();

  /** Replies to come have their own, since a handler may be waiting for a message. */
  final Overdraft forReplies = new Overdraft();

  private long takenByOpen;
  private long takenByEnded;

  /** The waiting endpoints in the order of their turns, by the bit length of their need. */
  private final List<Line<EndpointShare>> lines =
      Stream.generate(Line<EndpointShare>::new).limit(Long.SIZE).toList();

  /** Has a bit for each line that is not empty. */
  private long occupied;

  private long tickets;

  Pool(long size) {
    this.size = size;
  }

  /** Ended endpoints count for half of the pool at most, so that they cannot stop the open ones. */
  long taken() {
    return takenByOpen + Math.min(takenByEnded, size / 2);
  }

  /**
   * Adds what an endpoint takes, or with a sign of -1 takes it out. Promised credit can exceed any
   * share, so one endpoint counts for half of the pool at most.
   */
  void count(long bytes, boolean ended, int sign) {
    if (ended) {
      takenByEnded += sign * bytes;
    } else {
      takenByOpen += sign * Math.min(bytes, size / 2);
    }
  }

  boolean hasWaiters() {
    return occupied != 0;
  }

  /** Moves an endpoint to the line for what it needs now, or out of all lines. */
  void reline(EndpointShare endpoint, int line) {
    if (line == endpoint.line) {
      return;
    }
    if (endpoint.line == EndpointShare.NO_LINE) {
      endpoint.ticket = tickets++;
    } else {
      Line<EndpointShare> before = lines.get(endpoint.line);
      before.remove(endpoint.place);
      if (before.isEmpty()) {
        occupied &= ~(1L << endpoint.line);
      }
    }
    endpoint.line = line;
    if (line != EndpointShare.NO_LINE) {
      lines.get(line).add(endpoint.place);
      occupied |= 1L << line;
    }
  }

  /** Grants all that can be granted. */
  void serve() {
    while (hasWaiters()) {
      RouteShare fitting = oldestThatFits();
      if (fitting != null) {
        serve(fitting, false);
      } else if (!serve(forMessages) && !serve(forReplies)) {
        return;
      }
    }
  }

  private boolean serve(Overdraft overdraft) {
    RouteShare next = overdraft.next();
    if (next != null) {
      serve(next, true);
    }
    return next != null;
  }

  private @Nullable RouteShare oldestThatFits() {
    RouteShare oldest = null;
    for (long rest = occupied; rest != 0; rest &= rest - 1) {
      RouteShare first = requireNonNull(lines.get(Long.numberOfTrailingZeros(rest)).first().next);
      if (first.need() <= free
          && (oldest == null || first.endpoint.ticket < oldest.endpoint.ticket)) {
        oldest = first;
      }
    }
    return oldest;
  }

  /** Whoever is served leaves the line, and joins it again at the back. */
  private void serve(RouteShare route, boolean asOverdraft) {
    reline(route.endpoint, EndpointShare.NO_LINE);
    route.overdraft.setEligible(route, false);
    route.takeFirst().admit(asOverdraft);
  }
}
