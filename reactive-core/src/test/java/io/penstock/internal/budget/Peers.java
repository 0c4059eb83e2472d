package io.penstock.internal.budget;

/** Shows tests in other packages how many peers share a budget. */
public final class Peers {
  private Peers() {}

  public static int of(NodeMemory memory) {
    return memory.budget.peers.get();
  }
}
