/** Progress threads: what runs on them, in which order, and when they sleep. */
@NullMarked
package io.penstock.internal.loop;

import org.jspecify.annotations.NullMarked;
