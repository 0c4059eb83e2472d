package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Libc;
import io.penstock.spi.os.Mapping;
import io.penstock.spi.os.Natives;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HexFormat;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open regular file that any thread may read. A {@code FileChannel} would close for all when one
 * of them is interrupted.
 */
abstract class ReadOnlyFile {
  static ReadOnlyFile open(Path file) {
    if (!file.getFileSystem().equals(FileSystems.getDefault())) {
      throw refusal(file, "it is not in the system's own file system; copy it there");
    }
    try {
      if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
        throw refusal(file, "it is not a regular file");
      }
      return Natives.isAvailable() ? new Mapped(file) : new Unmapped(file);
    } catch (IOException e) {
      throw refusal(file, e.toString());
    }
  }

  private static PenstockException refusal(Path file, String why) {
    return new PenstockException(Reason.INVALID_ARGUMENT, "cannot map " + file + ": " + why);
  }

  /** Returns the size that it had when it was opened. */
  abstract long size();

  /** Returns where it is mapped, for the kernel and devices to read; 0 without native code. */
  abstract long address();

  /**
   * Reads into a buffer without moving its position, and returns how much that was; 0 or less at
   * the end.
   */
  abstract int read(long at, ByteBuffer into) throws IOException;

  abstract void close();

  private static final class Mapped extends ReadOnlyFile {
    /** Without {@code O_NONBLOCK}, a FIFO that took the file's place would hang the call. */
    private static final int O_RDONLY_NONBLOCK_CLOEXEC = 0x80800;

    private static final int SEEK_END = 2;

    private final Libc libc = Natives.libc();
    private final int descriptor;
    private final long size;
    private final Mapping mapping;

    Mapped(Path file) {
      descriptor = libc.open(nativeName(file), O_RDONLY_NONBLOCK_CLOEXEC);
      if (descriptor < 0) {
        int errno = Natives.errno();
        throw Errno.failure(Reason.INVALID_ARGUMENT, "cannot map " + file + ": open", errno);
      }
      try {
        size = libc.lseek(descriptor, 0, SEEK_END);
        if (size < 0) {
          throw refusal(file, Errno.describe("lseek", Natives.errno()));
        }
        Memory.checkSize(size);
        mapping = Mapping.file(descriptor, size);
      } catch (Throwable e) {
        libc.close(descriptor);
        throw e;
      }
    }

    /** A name need not be text in any encoding, and only its URI keeps every byte. */
    private static byte[] nativeName(Path file) {
      String escaped = file.toUri().getRawPath();
      ByteArrayOutputStream name = new ByteArrayOutputStream();
      for (int at = 0; at < escaped.length(); ) {
        char next = escaped.charAt(at);
        name.write(next == '%' ? HexFormat.fromHexDigits(escaped, at + 1, at + 3) : next);
        at += next == '%' ? 3 : 1;
      }
      name.write(0);
      return name.toByteArray();
    }

    @Override
    long size() {
      return size;
    }

    @Override
    long address() {
      return mapping.address();
    }

    @Override
    int read(long at, ByteBuffer into) throws IOException {
      while (true) {
        long count = libc.pread(descriptor, into, into.remaining(), at);
        int errno = count < 0 ? Natives.errno() : 0;
        if (errno == 0) {
          return (int) count;
        }
        if (errno != Errno.EINTR) {
          throw new IOException(Errno.describe("pread", errno));
        }
      }
    }

    @Override
    void close() {
      mapping.unmap();
      libc.close(descriptor);
    }
  }

  /**
   * The JDK's own mappings hold less than 2 GiB and last until a collection, so this makes none.
   */
  private static final class Unmapped extends ReadOnlyFile {
    private static final Logger LOG = LoggerFactory.getLogger(ReadOnlyFile.class);

    private final RandomAccessFile file;
    private final long size;

    Unmapped(Path path) throws IOException {
      size = Files.size(path);
      Memory.checkSize(size);
      file = new RandomAccessFile(path.toFile(), "r");
    }

    @Override
    long size() {
      return size;
    }

    @Override
    long address() {
      return 0;
    }

    @Override
    synchronized int read(long at, ByteBuffer into) throws IOException {
      byte[] bytes = new byte[into.remaining()];
      file.seek(at);
      int count = file.read(bytes);
      into.put(into.position(), bytes, 0, Math.max(count, 0));
      return count;
    }

    @Override
    void close() {
      try {
        file.close();
      } catch (IOException e) {
        LOG.debug("cannot close a file that was only read", e);
      }
    }
  }
}
