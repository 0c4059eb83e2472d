package io.penstock.spring;

import io.penstock.Node;

/**
 * A bean that adds to the auto-configured node before it is built, usually by serving routes. They
 * run in their order, after the properties have been applied. One may depend on a client bean, but
 * not on the node.
 */
@FunctionalInterface
public interface NodeCustomizer {
  /** Adds routes, interceptors or settings. */
  void customize(Node.Builder node);
}
