package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.spi.os.Mapping;
import io.penstock.spi.os.MemoryFile;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/**
 * One piece of memory that this process writes and its peers can map. Its pool's lock guards it.
 */
public final class Slab {

  final SlabPool pool;
  final ByteBuffer bytes;
  private final MemoryFile file;
  private final Cleaner.Cleanable cleaning;

  /** The length of each free range, by its offset. No two touch. */
  private final TreeMap<Integer, Integer> free = new TreeMap<>();

  private int blocks;
  private volatile boolean freed;

  /** Whether a block was taken since its pool last trimmed. */
  boolean used;

  /**
   * Whether a peer may still read where this process can no longer know, so that nothing is reused.
   */
  volatile boolean retired;

  Slab(SlabPool pool, int size) {
    this.pool = pool;
    MemoryFile created = MemoryFile.create("penstock-slab", size);
    Mapping mapping;
    try {
      mapping = created.map(true);
    } catch (PenstockException e) {
      created.close();
      throw e;
    }
    // Before Linux 5.1 this fails, and the readers of a topic have to trust each other.
    created.sealWrites();
    file = created;
    bytes = mapping.view(0, size);
    // A block can be lost with a task, while the heap is full.
    cleaning =
        Collected.CLEANER.register(
            bytes,
            () -> {
              mapping.unmap();
              created.close();
            });
    free.put(0, size);
  }

  public boolean isOf(SlabPool other) {
    return pool == other;
  }

  public int size() {
    return bytes.capacity();
  }

  /** Returns the descriptor, which is valid while the caller has one of its blocks. */
  public int descriptor() {
    return file.descriptor();
  }

  public boolean isFreed() {
    return freed;
  }

  public boolean isRetired() {
    return retired;
  }

  boolean isEmpty() {
    return blocks == 0;
  }

  /** Returns the offset of the first free range of this length, or -1. */
  int take(int length) {
    Map.Entry<Integer, Integer> range = free.firstEntry();
    while (range != null && range.getValue() < length) {
      range = free.higherEntry(range.getKey());
    }
    if (range == null) {
      return -1;
    }
    free.remove(range.getKey());
    if (range.getValue() > length) {
      free.put(range.getKey() + length, range.getValue() - length);
    }
    blocks++;
    used = true;
    return range.getKey();
  }

  void giveBack(int offset, int length) {
    blocks--;
    Integer above = free.remove(offset + length);
    int joined = length + (above == null ? 0 : above);
    Map.Entry<Integer, Integer> below = free.lowerEntry(offset);
    if (below != null && below.getKey() + below.getValue() == offset) {
      free.put(below.getKey(), below.getValue() + joined);
    } else {
      free.put(offset, joined);
    }
  }

  /** Lets go of it. Its bytes stay as they are for any peer that still has it mapped. */
  void free() {
    freed = true;
    cleaning.clean();
  }
}
