#define SCALE(v) ((v) * factor)
#define TWICE(v) (SCALE(v) + 1)
#define PAIR(a, b) a b
#define SCALE(v) (v * factor)
float f(float x)
{
	return TWICE(x);
}
