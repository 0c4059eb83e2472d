package io.penstock.samples.webflux.protocol;

/**
 * The experiment on the page: the engine sends messages at a fixed rate to a consumer of any speed.
 *
 * <p>It uses a message id, not a stream. A stream's source is asked only for what its subscriber
 * requested, so it never has to wait in the pending queue, and there would be nothing to plot.
 */
public final class FlowProtocol {
  /** The id on which the messages travel. */
  public static final int MESSAGE_ID = 1;

  /** Sends at a rate for as long as it is open, and reports how that goes. */
  public static final Route.Stream<Integer, Reading> RUN =
      new Route.Stream<>("flow.run", Integer.class, Reading.class);

  private FlowProtocol() {}

  /** The engine's counters for one endpoint, some milliseconds after the start. */
  public record Reading(long millis, long sent, int pendingDepth, long noResource) {}
}
