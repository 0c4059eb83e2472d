package io.penstock.verbs.internal.abi;

import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Sockaddr;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/**
 * Zeroed native memory that the collector frees. Whoever passes its address to a call keeps the
 * block reachable until the call has returned.
 */
public class Block {
  final ByteBuffer bytes;
  private final long address;

  public Block(int size) {
    bytes = Natives.scratch(size);
    address = Natives.address(bytes);
  }

  /** Returns a block that holds a {@code sockaddr}. */
  public static Block of(InetSocketAddress address) {
    Block block = new Block(Sockaddr.SIZE);
    Sockaddr.write(address, block.bytes, 0);
    return block;
  }

  /** Returns a block that holds a copy of an array. */
  public static Block of(byte[] content) {
    Block block = new Block(content.length);
    block.bytes.put(0, content);
    return block;
  }

  public final long address() {
    return address;
  }

  public final int size() {
    return bytes.capacity();
  }

  /** Returns the pointer that a call left at the start. */
  public final long pointer() {
    return bytes.getLong(0);
  }

  /** Reads a pointer from memory that a library owns. */
  public static long pointerAt(long address) {
    return Natives.view(address, Long.BYTES).getLong(0);
  }

  static int intAt(long address) {
    return Natives.view(address, Integer.BYTES).getInt(0);
  }
}
