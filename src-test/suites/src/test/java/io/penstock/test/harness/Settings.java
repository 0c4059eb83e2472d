package io.penstock.test.harness;

import io.penstock.Node;
import java.io.Serializable;

/** Builder settings that can travel to a peer. */
@FunctionalInterface
public interface Settings extends Serializable {
  Settings DEFAULT = builder -> {};

  void applyTo(Node.Builder builder);
}
