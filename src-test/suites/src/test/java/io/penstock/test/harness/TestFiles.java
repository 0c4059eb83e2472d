package io.penstock.test.harness;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Files for regions. Their names are text, which a lambda can take to a peer. */
public final class TestFiles {
  private TestFiles() {}

  public static String write(Path folder, byte[] contents) throws IOException {
    return Files.write(Files.createTempFile(folder, "region", ""), contents).toString();
  }

  /** Cuts a file short, or extends it with a hole. */
  public static void resize(String file, long size) throws IOException {
    try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
      open.setLength(size);
    }
  }

  public static void writeAt(String file, long at, byte[] bytes) throws IOException {
    try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
      open.seek(at);
      open.write(bytes);
    }
  }

  /** Maps a whole file with the JDK, for writing too. */
  public static ByteBuffer mapWithJdk(String file) throws IOException {
    try (FileChannel channel =
        FileChannel.open(Path.of(file), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      return channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size());
    }
  }
}
