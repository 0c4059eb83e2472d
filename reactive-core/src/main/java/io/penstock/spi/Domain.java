package io.penstock.spi;

import java.util.Map;

/** A transport's state in one node. All of the node's progress threads share it. */
public interface Domain {
  /** Returns devices and limits as labels and values, in order. Called on any thread. */
  Map<String, String> describe();

  /**
   * Starts to set up a link with an authenticated peer, which does the same at its end. Whatever
   * needs freeing belongs in {@link LinkSetup#open}.
   */
  LinkSetup begin(SetupChannel channel);

  /** Frees the domain, on any thread. Its links are closed; registrations may be closed later. */
  default void close() {}
}
