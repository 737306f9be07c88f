using System;
using Tickbridge;

public sealed class Scripted : TickSensor
{
    public int[] shape;
    public SensorKind kind;
    public SensorDtype dtype;
    public Action<ObservationWriter> write;

    protected override SensorKind Kind => kind;

    protected override SensorDtype Dtype => dtype;

    public override void Write(ObservationWriter writer) => write(writer);

    protected override int[] Setup() => shape;
}
