package io.penstock.internal.receive;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Takes the growth of one endpoint's windows from its share of the budget, and gets it back. */
final class WindowGrowth {
  /** How long a window keeps its growth without use. */
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** When a window was last seen to have moved. */
  private static final class Use {
    long consumed = -1;
    long seenNanos;
  }

  private final MemoryAccount account;
  private final ConnectionLimits own;

  /** The windows that have grown, or have lately asked to. */
  private final Map<ReceiveWindow, Use> growing = new LinkedHashMap<>();

  // Streams have one room for growth, in equal parts, so that the first cannot keep it to itself.
  private int streams;
  private long streamRoom;
  private long ofStreams;

  WindowGrowth(MemoryAccount account, ConnectionLimits own) {
    this.account = account;
    this.own = own;
  }

  /** Returns by how much all streams' windows have grown. */
  long ofStreams() {
    return ofStreams;
  }

  /**
   * Grows a window towards a size, as far as the budget allows. A stream's is also bound by the
   * {@code room} that streams have left.
   */
  void grow(ReceiveWindow window, long target, long room) {
    long wanted = Math.min(target, own.windowLimit()) - window.size();
    if (wanted <= 0) {
      return;
    }
    if (growing.putIfAbsent(window, new Use()) == null && isStream(window)) {
      streams++;
    }
    if (isStream(window)) {
      streamRoom = room + ofStreams;
      wanted = Math.min(wanted, Math.min(room, streamRoom / streams - window.grownBy()));
    }
    int bytes = wanted <= 0 ? 0 : account.reserveGrowth((int) wanted, isEndpoints(window));
    if (bytes > 0) {
      ofStreams += isStream(window) ? bytes : 0;
      window.grow(bytes);
    }
  }

  /**
   * Asks a window that has grown for half of its size if the node is short, or for what exceeds a
   * stream's part.
   */
  void shrinkIfShort(ReceiveWindow window) {
    if (account.shouldShrink(isEndpoints(window))) {
      reclaim(window, window.size() / 2);
    } else if (isStream(window)) {
      reclaim(window, window.grownBy() - streamRoom / streams);
    }
  }

  /** A peer of release 0.1.0 cannot return credit, and keeps its streams' growth until they end. */
  private void reclaim(ReceiveWindow window, long most) {
    int bytes = (int) Math.min(most, window.grownBy());
    if (bytes > 0 && own.isElastic()) {
      window.reclaim(bytes);
    }
  }

  /** Asks for the growth of idle windows back, and of the others if the node is short. */
  void trim(long nowNanos) {
    for (ReceiveWindow window : List.copyOf(growing.keySet())) {
      Use use = requireNonNull(growing.get(window));
      if (use.consumed != window.consumed()) {
        use.consumed = window.consumed();
        use.seenNanos = nowNanos;
      }
      if (nowNanos - use.seenNanos < IDLE_NANOS) {
        shrinkIfShort(window);
      } else if (window.grownBy() > 0) {
        reclaim(window, window.grownBy());
      } else {
        forget(window);
      }
    }
  }

  void onShrunk(ReceiveWindow window, int bytes) {
    ofStreams -= isStream(window) ? bytes : 0;

    account.releaseGrowth(bytes, isEndpoints(window));
  }

  void forget(ReceiveWindow window) {
    if (!growing.isEmpty() && growing.remove(window) != null && isStream(window)) {
      streams--;
    }
  }

  void releaseAll() {
    List.copyOf(growing.keySet()).forEach(ReceiveWindow::release);
  }

  /** Requests may fill the endpoint's credit, so its growth comes from their room. */
  private static boolean isEndpoints(ReceiveWindow window) {
    return window.lane == Frame.ENDPOINT;
  }

  private static boolean isStream(ReceiveWindow window) {
    return window.lane >= Frame.FIRST_STREAM;
  }
}
