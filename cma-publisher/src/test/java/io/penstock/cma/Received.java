package io.penstock.cma;

import io.penstock.PenstockException;
import io.penstock.spi.LinkEvents;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Collects what a ring delivers. */
final class Received implements LinkEvents {
  final List<ByteBuffer> packets = new ArrayList<>();

  @Override
  public void onPacket(ByteBuffer buffer, int offset, int length) {
    packets.add(ByteBuffer.allocate(length).put(0, buffer, offset, length));
  }

  @Override
  public void onCompleted(int count) {
    throw new AssertionError("a ring completes nothing");
  }

  @Override
  public void onClosed(PenstockException cause) {
    throw cause;
  }

  @Override
  public void wake() {
    throw new AssertionError("a ring wakes nobody");
  }
}
