package io.penstock.internal.endpoint;

import io.penstock.Node;
import io.penstock.internal.memory.Budget;
import io.penstock.internal.memory.RegionTable;

/** The node, as its endpoints see it. */
public interface EndpointOwner {
  Node node();

  EndpointSettings endpointSettings();

  RegionTable regions();

  /** Returns the room for large incoming messages. */
  Budget budget();

  /** Notes, on its progress thread, that a connection has ended. */
  void onEnded(Connection connection);
}
