package io.penstock;

import java.util.Map;
import java.util.Optional;

/** Whether a transport works in this process. */
public interface TransportInfo {
  /** Returns the name that {@link Node.Builder#transports} takes. */
  String name();

  /** Returns whether it can be used here. A given peer may still lack it. */
  boolean isUsable();

  /** Returns why it cannot be used, and the remedy; empty if it can. */
  Optional<String> problem();

  /** Returns its devices and limits as labels and values, in order, for people to read. */
  Map<String, String> details();
}
