package io.penstock.samples.cli;

import io.penstock.Node;
import io.penstock.Region;
import io.penstock.Slice;

/**
 * A region cut into slots that chunks of a file take in turn. Each side has one, and the sender
 * puts from its slot into the receiver's with the same number. Its 2 MiB fit one huge page, and
 * leave room under a locked-memory limit of 8 MiB.
 */
final class Slots {
  static final int COUNT = 8;
  static final int SLOT_BYTES = 256 * 1024;

  private final Region region;

  Slots(Node node) {
    region = node.allocate((long) COUNT * SLOT_BYTES);
  }

  long key() {
    return region.key();
  }

  static long offset(long chunk) {
    return (chunk % COUNT) * SLOT_BYTES;
  }

  Slice slice(long chunk, long length) {
    return region.slice(offset(chunk), length);
  }
}
