package io.penstock.test.harness;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintWriter;
import java.io.Serializable;
import java.io.StringWriter;

/** The main class of a {@link Peer}. It ends when its standard input does. */
public final class PeerMain {
  record Reply(Object value, String failure) implements Serializable {}

  private static Side side = new Side();

  private PeerMain() {}

  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    DataInputStream in = new DataInputStream(System.in);
    DataOutputStream out = new DataOutputStream(System.out);
    System.setOut(System.err);
    try {
      while (true) {
        write(out, run((Peer.Call<?>) read(in)));
      }
    } catch (EOFException testEnded) {
      Runtime.getRuntime().halt(0);
    }
  }

  private static Reply run(Peer.Call<?> call) {
    try {
      return new Reply(call.call(side), null);
    } catch (Exception | Error e) {
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      return new Reply(null, trace.toString());
    }
  }

  static void reset() {
    side.closeNodes();
    side = new Side();
  }

  static void write(DataOutputStream out, Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream objects = new ObjectOutputStream(bytes)) {
      objects.writeObject(value);
    }
    out.writeInt(bytes.size());
    bytes.writeTo(out);
    out.flush();
  }

  static Object read(DataInputStream in) throws IOException, ClassNotFoundException {
    byte[] bytes = in.readNBytes(in.readInt());
    try (ObjectInputStream objects = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return objects.readObject();
    }
  }
}
