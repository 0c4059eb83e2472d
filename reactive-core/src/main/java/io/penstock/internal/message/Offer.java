package io.penstock.internal.message;

/**
 * A sender's word that a message larger than the window is next.
 *
 * @param serial which of the lane's offers it is
 * @param length the message's length
 * @param direct whether the sender could write it to granted addresses
 */
record Offer(long serial, int length, boolean direct) {}
