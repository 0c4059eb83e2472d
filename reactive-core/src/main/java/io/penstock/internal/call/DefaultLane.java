package io.penstock.internal.call;

import io.penstock.call.Lane;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.send.CreditedLane;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link Lane}. */
public record DefaultLane(
    OptionalInt id,
    Optional<String> route,
    int window,
    int credit,
    long demand,
    int pendingOperations,
    long unreadBytes)
    implements Lane {
  /**
   * Reads a message id, of which this side may have used only one end. Any thread may call this.
   */
  public static Lane ofId(
      int id, int firstWindow, @Nullable CreditedLane out, @Nullable ReceiveLane in) {
    return read(OptionalInt.of(id), Optional.empty(), firstWindow, Long.MAX_VALUE, out, in);
  }

  /** Reads a call, which has no lanes if it is one frame. Any thread may call this. */
  static Lane ofCall(
      String route,
      int firstWindow,
      long demand,
      @Nullable CreditedLane out,
      @Nullable ReceiveLane in) {
    return read(OptionalInt.empty(), Optional.of(route), firstWindow, demand, out, in);
  }

  private static Lane read(
      OptionalInt id,
      Optional<String> route,
      int firstWindow,
      long demand,
      @Nullable CreditedLane out,
      @Nullable ReceiveLane in) {
    return new DefaultLane(
        id,
        route,
        out == null ? firstWindow : out.window(),
        out == null ? firstWindow : out.credit(),
        demand,
        out == null ? 0 : out.queued(),
        in == null ? 0 : in.unreadBytes());
  }

  @Override
  public String toString() {
    return "Lane["
        + route.map(name -> "'" + name + "'").orElseGet(() -> "id " + id.orElseThrow())
        + ", window="
        + window
        + ", credit="
        + credit
        + (demand == Long.MAX_VALUE ? "" : ", demand=" + demand)
        + ", pending="
        + pendingOperations
        + ", unread="
        + unreadBytes
        + "]";
  }
}
