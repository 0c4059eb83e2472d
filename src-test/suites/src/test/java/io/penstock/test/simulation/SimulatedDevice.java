package io.penstock.test.simulation;

import io.penstock.spi.Registrar;
import io.penstock.spi.Registration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Executor;

/** A registrar that knows every access which a real device would refuse. */
final class SimulatedDevice implements Registrar {
  private record Range(long address, long length, Set<Access> access) {}

  private final World world;
  private final Map<Integer, Range> ranges = new HashMap<>();
  private final Queue<Runnable> background = new ArrayDeque<>();
  private int lastKey;

  SimulatedDevice(World world) {
    this.world = world;
  }

  int registrations() {
    return ranges.size();
  }

  /** Takes its time over the region that peers attach to, and over a third of the others. */
  @Override
  public Executor backgroundFor(long length) {
    return length == RemoteMemory.SIZE || length % 3 == 1 ? background::add : null;
  }

  /** Runs one task of the background, and returns whether there was one. */
  boolean tick() {
    Runnable task = background.poll();
    if (task != null) {
      task.run();
    }
    return task != null;
  }

  @Override
  public Registration register(long address, long length, Set<Access> access) {
    int key = ++lastKey;
    ranges.put(key, new Range(address, length, access));
    return new Registration() {
      @Override
      public int localKey() {
        return key;
      }

      @Override
      public int remoteKey() {
        return key;
      }

      @Override
      public void close() {
        world.expect(ranges.remove(key) != null, "memory was deregistered twice");
      }
    };
  }

  /**
   * Returns whether an access is allowed, and records a fault if not. A null right means a local
   * read.
   */
  boolean allows(int key, long address, int length, Access right) {
    Range range = ranges.get(key);
    boolean allowed =
        range != null
            && address >= range.address()
            && address + length <= range.address() + range.length()
            && (right == null || range.access().contains(right));
    world.expect(
        allowed, "the device was told to touch memory that is not registered for " + right);
    return allowed;
  }
}
