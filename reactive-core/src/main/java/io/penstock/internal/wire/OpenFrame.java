package io.penstock.internal.wire;

/**
 * The body of {@link Frame#OPEN}.
 *
 * @param type the number of the call's interaction type
 * @param demand how many messages the caller wants at first
 * @param route the route that it calls
 */
public record OpenFrame(int type, long demand, String route) {
  private static final int TYPE = 0;
  private static final int DEMAND = 1;
  private static final int ROUTE = 2;

  public static OpenFrame read(Frame frame, int maxType) {
    return new OpenFrame(
        (int) frame.word(TYPE, maxType, "a kind of stream"),
        frame.word(DEMAND, Long.MAX_VALUE, "a demand"),
        frame.text(ROUTE));
  }

  public static void write(FrameWriter writer, int stream, int type, long demand, byte[] route) {
    writer.control(Frame.OPEN, stream, route, type, demand);
  }
}
