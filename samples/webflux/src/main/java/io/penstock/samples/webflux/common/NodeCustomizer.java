package io.penstock.samples.webflux.common;

import io.penstock.Node;

/** A bean that adds to the node before it starts, usually by serving routes. */
@FunctionalInterface
public interface NodeCustomizer {
  /** Adds routes or settings. */
  void customize(Node.Builder node);
}
