// For Windows, whose exceptions use pads.
struct Guard { ~Guard(); };
int risky(int);
int attempt(int x) { try { Guard guard; return risky(x); } catch (int code) { return risky(code); } }
